"""What each command does. The command line only parses their arguments and prints their results."""
