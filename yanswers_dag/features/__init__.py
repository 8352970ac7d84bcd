"""What is known of people and topics at each moment, from posts taken in time order."""
