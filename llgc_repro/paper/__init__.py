"""What belongs to Bai & Fan (2015) alone: its claims, its readings and the verdict."""
