"""What Ebbing does while the machine is idle, one file a step."""
