"""One module a command. Each imports what is slow to load only when it runs."""
