"""What commands share about a program: its command line, its runtime, servers, pauses, gates."""
