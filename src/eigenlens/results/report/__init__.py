"""Which sections a result's report has, and what each says."""
