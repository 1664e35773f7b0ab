"""The guided search: fit once, plan with no fit, then refine the plan in a few more.

`guided` tells the whole story, and is the place to start. In its order:

1. `baseline` fits the learner on the labels as they are, and decides which rows measure it.
2. A planner finds the costs that should meet the target (`plan`). `thresholds` gives each group
   its own threshold, for a learner that sees the group; `bracket` corrects it for two groups, and
   `response` for more. `prices` puts a price on each bound, for any other learner.
3. A strategy (`core.strategies`) imposes those costs through flips or weights.
4. `refine` fits, measures (`evaluation`), and asks the planner for a correction, until the target
   is met.
"""
