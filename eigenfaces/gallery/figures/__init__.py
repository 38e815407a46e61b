"""The figures, in a file for each subject. Each `plot_` function returns one."""
