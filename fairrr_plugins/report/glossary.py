"""The terms that results use, in plain words."""

GLOSSARY = {
    "Label": "The past outcome or decision that the model learns to predict.",
    "Selected": "Given the favourable decision, such as a loan or an interview.",
    "Selection rate": "The share of a group that is selected.",
    "Gap": (
        "The highest group's rate minus the lowest group's, in percentage points: 60% against "
        "55% is a gap of 5 points. With a reference group, how far a group falls below it."
    ),
    "δ (delta)": "The largest gap that the target allows. δ = 0.02 is 2 points.",
    "Ratio": (
        "The lowest group's rate divided by the highest group's, or a group's rate divided by "
        "the reference group's. The four-fifths rule asks for 0.8 or more."
    ),
    "Reference group": "The group that each of the others is compared with.",
    "Held-out rows": (
        "Rows that took no part in training or tuning, so that they stand in for new cases."
    ),
    "95% interval": (
        "The range in brackets after a figure. Another sample of the same size would give "
        "another figure; ranges made this way hold the true one 95 times in 100."
    ),
    "Flip": (
        "A training label that is changed, from favourable to unfavourable or the reverse. "
        "FairRR changes labels, and never a decision or a feature."
    ),
    "Strategy": "How FairRR picks the labels to flip, or the rows to weight.",
    "Accuracy": "The share of decisions that agree with the original label.",
    "Balanced accuracy": "The mean of the accuracies among favourable and unfavourable labels.",
    "F1": "A score from 0 to 1 that is high when few are missed and few are wrongly selected.",
    "AUC": "How well the scores rank favourable labels first: 1 is perfect, and 0.5 is chance.",
    "Calibration error": "How far a predicted probability is from the observed share, on average.",
    "Audit": "A test of whether the other columns give the group away, even when it is hidden.",
    "Proxy": "A column from which the group can be guessed.",
    "Balanced error rate (BER)": (
        "How often a guess of the group is wrong, averaged over the two groups: 0 is a perfect "
        "guess, and 0.5 is chance."
    ),
    "ε (epsilon), in the audit": (
        "The error rate at or below which the columns give the group away well enough for a "
        "model to miss the target ratio without seeing the group."
    ),
    "ε (epsilon), in privacy": (
        "How much one row's label can show in what is released. A smaller ε is more private."
    ),
    "Certificate": (
        "A bound on one fitted model's gap or ratio in the whole population, at a stated "
        "confidence, from rows that were set aside for it."
    ),
}
