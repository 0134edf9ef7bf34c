"""What a browser tab sees and may do, and what is cached between its reruns."""
