"""An agent that remembers only what its user approves.

python examples/approvals.py
"""

import tempfile

from recallery import Memory

AGENT, USER = "helpdesk", "u-77"
MESSAGES = ("Hello there!", "Always send me invoices as PDF.", "I live in Porto.")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Memory(folder) as memory:
        for message in MESSAGES:
            memory.review.observe(AGENT, USER, message)

        for proposal in memory.review.pending(agent_id=AGENT, user_id=USER):
            if input(f"Remember {proposal.content!r}? [y/N] ").strip().lower().startswith("y"):
                memory.review.approve(proposal.id)
            else:
                memory.review.reject(proposal.id)

        print("\nThe agent now knows:")
        print(memory.prompts.context(agent_id=AGENT, user_id=USER).context or "nothing")


if __name__ == "__main__":
    main()
