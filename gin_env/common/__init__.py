"""What any program needs, and none of it particular to gin: errors, text, files and processes."""
