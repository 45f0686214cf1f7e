"""The queue: submissions, their jobs, the attempts at each, and the devices that run them."""
