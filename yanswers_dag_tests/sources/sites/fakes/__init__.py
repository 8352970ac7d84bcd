"""Made-up sites on loopback that page, throttle, fail and change as the real ones do."""
