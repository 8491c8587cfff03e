from okami_desktop.domain.slack import Thread, ThreadReply
from okami_desktop.domain.team import ASSISTANT
from okami_desktop.runtime.api.tooling import Tools, Use
from okami_desktop.runtime.slack.service import Slack

TOOLS = Tools()


def _speaks_in_slack(use: Use) -> bool:
    card = use.runtime.tasks.book.cards.get(use.task_id)
    return use.runtime.settings.value.slack.enabled and bool(card and card.task.name == ASSISTANT)


@TOOLS.add(_speaks_in_slack)
async def slack_reply(use: Use, reply: ThreadReply) -> str:
    """Answer in a Slack thread that wrote to you, with the channel and thread_ts of its message.

    Write Markdown. Long text is split, and nothing that you write notifies a person or a channel.
    """
    await use.runtime.service(Slack).reply(Thread(reply.channel, reply.thread_ts), reply.text)
    return "Sent."
