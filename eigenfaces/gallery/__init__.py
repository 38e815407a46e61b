"""Pictures. Plot functions return Matplotlib figures, and change no global state."""

from eigenfaces.gallery.charts import plot_quality, plot_scatter, plot_scree, plot_thumbnails
from eigenfaces.gallery.comparison import plot_comparison
from eigenfaces.gallery.discovery import plot_groups, plot_outliers, plot_separation
from eigenfaces.gallery.eigenimages import (
    morph,
    plot_bases,
    plot_basis,
    plot_class_means,
    plot_eigenimages,
    plot_fisherfaces,
    plot_generated,
    plot_mean,
    plot_sweeps,
)
from eigenfaces.gallery.experiment import plot_accuracy, plot_cmc, plot_roc
from eigenfaces.gallery.folders import write_crops, write_repairs, write_separation
from eigenfaces.gallery.groups import write_groups
from eigenfaces.gallery.imagefiles import ImageWriter, write_animation, write_annotated
from eigenfaces.gallery.pairs import plot_pair_roc, plot_worst_pairs
from eigenfaces.gallery.probes import plot_confusion, plot_damage, plot_mistakes
from eigenfaces.gallery.report.page import write_report
from eigenfaces.gallery.settings import for_print
from eigenfaces.gallery.sheets import (
    plot_checkup,
    plot_extremes,
    plot_ladders,
    plot_reconstructions,
    plot_samples,
)
from eigenfaces.gallery.stimuli import plot_stimuli, write_stimuli
from eigenfaces.gallery.style import save_figure
from eigenfaces.gallery.tables.columns import (
    plot_contributions,
    plot_correlation_circle,
    plot_loadings,
    plot_rotated,
)
from eigenfaces.gallery.tables.rows import plot_biplot, plot_table_scatter
from eigenfaces.gallery.writing import (
    write_experiment,
    write_gallery,
    write_quality,
    write_table_analysis,
)

__all__ = [
    "ImageWriter",
    "for_print",
    "morph",
    "plot_accuracy",
    "plot_bases",
    "plot_basis",
    "plot_biplot",
    "plot_checkup",
    "plot_class_means",
    "plot_cmc",
    "plot_comparison",
    "plot_confusion",
    "plot_contributions",
    "plot_correlation_circle",
    "plot_damage",
    "plot_eigenimages",
    "plot_extremes",
    "plot_fisherfaces",
    "plot_generated",
    "plot_groups",
    "plot_ladders",
    "plot_loadings",
    "plot_mean",
    "plot_mistakes",
    "plot_outliers",
    "plot_pair_roc",
    "plot_quality",
    "plot_reconstructions",
    "plot_roc",
    "plot_rotated",
    "plot_samples",
    "plot_scatter",
    "plot_scree",
    "plot_separation",
    "plot_stimuli",
    "plot_sweeps",
    "plot_table_scatter",
    "plot_thumbnails",
    "plot_worst_pairs",
    "save_figure",
    "write_animation",
    "write_annotated",
    "write_crops",
    "write_experiment",
    "write_gallery",
    "write_groups",
    "write_quality",
    "write_repairs",
    "write_report",
    "write_separation",
    "write_stimuli",
    "write_table_analysis",
]
