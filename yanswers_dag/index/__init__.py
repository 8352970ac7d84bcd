"""The point-in-time index of posts: who posted what and when, by person, thread and term."""
