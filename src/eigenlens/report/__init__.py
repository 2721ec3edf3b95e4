"""The report: one page that lays out the sections that it is given. web/ has its modules."""
