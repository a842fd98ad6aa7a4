"""What a campaign is and how it moves on, decided without I/O."""
