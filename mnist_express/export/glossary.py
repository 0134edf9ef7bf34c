"""How the pages name, format and explain the columns of the analyses."""

# A column's heading ("" for its own name) and its format ("%" for a percentage, or "exact").
COLUMNS = {
    "tp": ("TP", ","),
    "fp": ("FP", ","),
    "tn": ("TN", ","),
    "fn": ("FN", ","),
    "f1": ("F1", "%"),
    "false_positive_rate": ("False-positive rate", "%"),
    "of_row": ("Of the true label", "%"),
    "expected": ("By chance", ",.1f"),
    "cross_entropy": ("Cross-entropy", ".4f"),
    "ms_per_sample": ("ms a sample", ".3g"),
    "worse": ("Beyond chance", ""),
    "label_probability": ("Probability of the label", "%"),
    "roc_area": ("Area under ROC", ".4f"),
    "trait": ("By", ""),
    "pca": ("PCA", ","),
    "k": ("k", ","),
    "sample": ("", "d"),
    "threshold": ("", "exact"),
    "kept": ("Answers kept", ","),
    "f1_before": ("F1 before", "%"),
    "f1_after": ("F1 after", "%"),
    **dict.fromkeys(
        [
            *("precision", "recall", "accuracy", "balanced_accuracy", "confidence", "suspicion"),
            *("error_rate", "share_kept", "spread", "family", "digit", "low", "high"),
            *("recall_before", "recall_after", "allowed_error"),
        ],
        ("", "%"),
    ),
}

WAYS = {True: "normalised", False: "as given"}  # by `normalised`
CONFUSION_COLUMNS = ["true", "predicted", "count", "of_row", "expected", "recurs"]
SUSPECTS_NOTE = (
    "Each shows its label, the one suggested, and the suspicion. Look before you relabel: the "
    "model may be the one that is wrong."
)
THRESHOLD_NOTE = (
    "A threshold is chosen on these samples, so expect a little more error on new ones."
)

TERMS = {
    "Accuracy": "The share of samples that are read right.",
    "Balanced accuracy": "The mean of the recalls, so that a rare class counts as much as any.",
    "Cross-entropy": "The mean of −log(probability given to the truth): 0 is perfect.",
    "Calibration error": "The mean gap between confidence and accuracy, over 15 bins.",
    "TP": "True positives: samples of this class that were read as it.",
    "FP": "False positives: samples of other classes that were read as this one.",
    "TN": "True negatives: samples of other classes that were not read as this one.",
    "FN": "False negatives: samples of this class that were read as another.",
    "Precision": "Of the samples read as this class, the share that truly are.",
    "Recall": "Of the samples that truly are this class, the share read as it.",
    "False-positive rate": "Of the samples of other classes, the share read as this one.",
    "F1": "The harmonic mean of precision and recall: high only if both are.",
    "Support": "How many samples truly are this class.",
    "Average": "Macro counts each class alike; weighted counts each by its support.",
    "By chance": "The count to expect if the run's errors fell evenly.",
    "Recurs": "Whether the count is too high for chance, allowing for how many cells there are.",
    "Beyond chance": "Whether the error rate is too far above the run's to be luck.",
    "Area under ROC": "The chance that a sample of this class scores above one of another.",
    "Average precision": "The area under the precision-recall curve.",
    "Suspicion": "From 0 to 100%: how far the best other label leads the given one.",
    "Threshold": "The lowest confidence or score that is still accepted.",
    "Normalised": "Cropped, scaled, centred and given an even stroke, as drawings and photos are.",
    "Spread": "The standard deviation of the accuracy over the folds.",
    "Digit error rate": "Digits to insert, delete or change, over the number of true digits.",
    "What it saw": "The digit cropped, given MNIST's pen width and centred in 28×28 pixels.",
    "Nearest neighbours": "The training samples most like this one, nearest first, with labels.",
    "Probabilities": "Where they are calibrated, as ours are, 90% of answers at 90% are right.",
    "Probabilities and truth": "Filled bars are the answer; the outline is the one-hot truth.",
}
