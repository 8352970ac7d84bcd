"""The assets, in the order of the flow.

Each imports its data libraries only once it has work to do. That saves a run with nothing new,
which schedules make all day, over half of its time.
"""
