"""One reader for each kind of export. `recognise` picks among them."""
