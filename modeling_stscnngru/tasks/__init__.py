"""One module a job: each finds candidates, then scores them."""
