"""What a run learns from: objectives and rewards, the shipped ones and the door for yours."""
