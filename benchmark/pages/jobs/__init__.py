"""The pages of the queue, a submission and a job."""
