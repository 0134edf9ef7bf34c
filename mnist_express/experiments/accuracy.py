"""What is behind one accuracy? The weakest digit of a run."""

from mnist_express.analysis.scores import weakest
from mnist_express.run import Run


def accuracy_sentence(run: Run) -> str:
    right = f"{1 - run.wrong.mean():.1%} of {len(run):,} test digits are read right"
    if not run.wrong.any():
        return f"{right}."
    weak = weakest(run).iloc[0]
    times = "once" if weak.fn == 1 else f"{weak.fn} times"
    return f"{right}, yet {weak.label} is missed {times} in {weak.support}."
