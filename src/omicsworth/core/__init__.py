"""What every layer needs: arrays, records and their files, seeds, threads and compilation."""
