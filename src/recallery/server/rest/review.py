"""Agents' settings, proposals and approvals."""

from typing import Annotated, Literal, Required, TypedDict

from recallery import checks
from recallery.access.review import MAX_MEMORIES, Proposal
from recallery.memory import Memory
from recallery.records import ROLES
from recallery.server.routing import Routes
from recallery.server.shapes import ForPair, Label, Strings, about
from recallery.writing.policy import MEMORY_TYPES, AgentSettings

route = Routes("Approvals")


class ReviewRecord(TypedDict):
    id: str
    agent_id: str | None
    user_id: str
    memory_content: str
    memory_type: str
    confidence_score: float
    status: str
    created_at: int
    updated_at: int
    approved_at: int | None
    expires_at: int | None
    source_message: str | None
    source_message_id: str | None
    stream: str
    replaces: list[str]


def _record(proposal: Proposal) -> ReviewRecord:
    return {
        "id": proposal.id,
        "agent_id": proposal.agent_id,
        "user_id": proposal.user_id,
        "memory_content": proposal.content,
        "memory_type": proposal.memory_type,
        "confidence_score": proposal.confidence,
        "status": proposal.status,
        "created_at": proposal.created_at,
        "updated_at": proposal.updated_at,
        "approved_at": proposal.approved_at,
        "expires_at": proposal.expires_at,
        "source_message": proposal.source_message,
        "source_message_id": proposal.source_message_id,
        "stream": proposal.stream,
        "replaces": proposal.replaces,
    }


class AgentsReply(TypedDict):
    agents: list[str]


@route("GET", "/agents")
def list_agents(memory: Memory) -> AgentsReply:
    """The agents that have memories or settings."""
    return {"agents": memory.review.agents()}


@route("GET", "/agents/{agent_id}/memory-settings")
def get_agent_settings(memory: Memory, agent_id: str) -> AgentSettings:
    """An agent's settings. Any agent id is valid and starts with the defaults."""
    return memory.review.settings(agent_id)


class SettingsRequest(TypedDict, total=False):
    memory_enabled: bool
    max_memories: Annotated[int, about("The most approved memories for each user.", minimum=1, maximum=MAX_MEMORIES)]
    auto_approve: bool
    memory_types: Annotated[Strings, about("The types that may be proposed.", items={"enum": list(MEMORY_TYPES)})]


class SettingsReply(TypedDict):
    success: Literal[True]
    message: str
    settings: AgentSettings


@route("PUT", "/agents/{agent_id}/memory-settings")
def set_agent_settings(memory: Memory, agent_id: str, body: SettingsRequest) -> SettingsReply:
    """Change the settings that are sent. For admins."""
    settings = memory.review.configure(agent_id, **body)
    return {"success": True, "message": "Memory settings updated successfully", "settings": settings}


class ApprovedQuery(TypedDict, total=False):
    user_id: Label


class ApprovedReply(TypedDict):
    memories_by_user: dict[str, list[ReviewRecord]]
    total_users: int
    total_memories: int


@route("GET", "/agents/{agent_id}/memories")
def list_agent_memories(memory: Memory, agent_id: str, query: ApprovedQuery) -> ApprovedReply:
    """What an agent remembers, by user."""
    approved = memory.review.approved(agent_id, **query)
    by_user: dict[str, list[ReviewRecord]] = {}
    for proposal in approved:
        by_user.setdefault(proposal.user_id, []).append(_record(proposal))
    return {"memories_by_user": by_user, "total_users": len(by_user), "total_memories": len(approved)}


@route("GET", "/agents/{agent_id}/memories/user/{user_id}")
def list_user_memories(memory: Memory, agent_id: str, user_id: str) -> list[ReviewRecord]:
    """What an agent remembers of one user, oldest first."""
    return [_record(proposal) for proposal in memory.review.approved(agent_id, user_id)]


class ProposeRequest(TypedDict, total=False):
    user_id: Required[Label]
    memory_content: Required[str]
    memory_type: Annotated[str, about("The kind of memory.", enum=list(MEMORY_TYPES), default="fact")]
    confidence_score: Annotated[float, about("How sure the agent is.", minimum=0, maximum=1, default=1)]
    source_message: str
    source_message_id: Label


@route("POST", "/agents/{agent_id}/memories")
def propose_memory(memory: Memory, agent_id: str, body: ProposeRequest) -> ReviewRecord:
    """Put one memory forward. Text that is already pending or approved gives the existing record."""
    # These two are checked here so that a refusal names the field as it was sent.
    proposal = memory.review.propose(
        agent_id,
        body["user_id"],
        checks.text(body["memory_content"], "memory_content"),
        confidence=checks.between(body.get("confidence_score", 1.0), "confidence_score", 0, 1),
        memory_type=body.get("memory_type", "fact"),
        source_message=body.get("source_message"),
        source_message_id=body.get("source_message_id"),
    )
    return _record(proposal)


class ObserveRequest(TypedDict, total=False):
    user_id: Required[Label]
    content: Required[str]
    role: Annotated[str, about("Only a user's messages yield memories.", enum=list(ROLES), default="user")]
    message_id: Label


class ObserveReply(TypedDict):
    proposed: list[ReviewRecord]


@route("POST", "/agents/{agent_id}/messages")
def observe_message(memory: Memory, agent_id: str, body: ObserveRequest) -> ObserveReply:
    """Propose whatever is worth remembering in a message to an agent."""
    return {"proposed": [_record(proposal) for proposal in memory.review.observe(agent_id, **body)]}


@route("GET", "/memory-approvals/pending")
def list_pending(memory: Memory, query: ForPair) -> list[ReviewRecord]:
    """What waits for approval, oldest first. Each parameter narrows the list."""
    return [_record(proposal) for proposal in memory.review.pending(**query)]


class ActionRequest(TypedDict):
    action: Annotated[str, about("The decision.", enum=["approve", "reject"])]


class ActionReply(TypedDict):
    success: Literal[True]
    message: str
    memory_id: str


def _done(memory_id: str, outcome: str) -> ActionReply:
    return {"success": True, "message": f"Memory {outcome} successfully", "memory_id": memory_id}


@route("POST", "/memory-approvals/{memory_id}/action")
def decide(memory: Memory, memory_id: str, body: ActionRequest) -> ActionReply:
    """Approve or reject a memory. Repeating the same decision changes nothing."""
    if checks.one_of(body["action"], "action", ("approve", "reject")) == "approve":
        memory.review.approve(memory_id)
        return _done(memory_id, "approved")
    memory.review.reject(memory_id)
    return _done(memory_id, "rejected")


@route("DELETE", "/memories/{memory_id}")
def withdraw(memory: Memory, memory_id: str) -> ActionReply:
    """Delete a pending or approved memory, and free its place under the agent's cap."""
    memory.review.withdraw(memory_id)
    return _done(memory_id, "deleted")
