"""The serial port, and turning what a board prints there into a table."""
