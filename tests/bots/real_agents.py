"""An a2a-sdk agent at /a2a and a Pydantic AI agent at /ag-ui. Run it with a port."""

import sys

import uvicorn
from a2a.helpers import new_data_part, new_task_from_user_message, new_text_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard
from ag_ui.core import StateDeltaEvent
from pydantic_ai import Agent, ToolReturn
from pydantic_ai.models.function import DeltaToolCall, FunctionModel
from pydantic_ai.ui.ag_ui import AGUIAdapter
from starlette.applications import Starlette
from starlette.routing import Route


class Booking(AgentExecutor):
    """Greets with a message; anything else is a task that asks for a city and then books."""

    async def execute(self, context, event_queue):
        said = context.get_user_input()
        if said == "hello":
            await event_queue.enqueue_event(new_text_message("Hi", context_id=context.context_id))
            return
        task = context.current_task or new_task_from_user_message(context.message)
        await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        await updater.start_work(updater.new_agent_message([new_text_part("Working")]))
        if said == "fail":
            await updater.failed(updater.new_agent_message([new_text_part("No database")]))
        elif not context.current_task:
            await updater.add_artifact([new_text_part("Draft")], artifact_id="draft")
            await updater.requires_input(updater.new_agent_message([new_text_part("Where?")]))
        else:
            await updater.add_artifact([new_text_part("Booked ")], artifact_id="a")
            rest = [new_text_part(f"in {said}"), new_data_part({"city": said})]
            await updater.add_artifact(rest, artifact_id="a", append=True)
            await updater.complete()

    async def cancel(self, context, event_queue):
        raise NotImplementedError


async def model(messages, info):
    """Looks up the weather wherever the user says, then lists all that it has been told."""
    parts = [part for message in messages for part in message.parts]
    if parts[-1].part_kind == "tool-return":
        for part in parts:
            if part.part_kind in ("user-prompt", "tool-return"):
                yield f"{part.content};"
    elif parts[-1].content == "fail":
        raise RuntimeError("the model is down")
    else:
        yield {0: DeltaToolCall("weather", '{"city": ')}
        yield {0: DeltaToolCall(json_args=f'"{parts[-1].content}"}}')}


agent = Agent(FunctionModel(stream_function=model))


@agent.tool_plain
def weather(city: str) -> ToolReturn:
    change = StateDeltaEvent(delta=[{"op": "add", "path": "/cities/-", "value": city}])
    return ToolReturn("sunny", metadata=[change])


async def ag_ui(request):
    return await AGUIAdapter.dispatch_request(request, agent=agent)


card = AgentCard(name="booking", version="1", capabilities=AgentCapabilities(streaming=True))
handler = DefaultRequestHandler(Booking(), InMemoryTaskStore(), card)
routes = [
    *create_agent_card_routes(card),
    *create_jsonrpc_routes(handler, "/a2a", enable_v0_3_compat=True),
    *create_jsonrpc_routes(handler, "/only-1.0"),
    Route("/ag-ui", ag_ui, methods=["POST"]),
]
if __name__ == "__main__":
    uvicorn.run(Starlette(routes=routes), host="127.0.0.1", port=int(sys.argv[1]))
