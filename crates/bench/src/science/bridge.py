"""Serves ScienceWorld on standard input and output, one JSON value a line."""

import json
import sys
from typing import Any

from scienceworld import ScienceWorldEnv

# Doors stand open, and no action wires things together. There is no teleport.
SIMPLIFICATIONS = "openDoors,noElectricalAction"


def scene(world: ScienceWorldEnv, action: str) -> dict[str, Any]:
    said, _, done, info = world.step(action)
    if said.startswith("Ambiguous request"):
        said, _, done, info = world.step("0")
    view = f"{info['look']}\n{info['inv']}"
    return {"said": said, "view": view, "actions": sorted(info["valid"]), "score": info["score"], "done": done}


def answer(world: ScienceWorldEnv, request: dict[str, Any]) -> Any:
    if "act" in request:
        return scene(world, request["act"])
    world.load(request["kind"], request.get("variation", 0), SIMPLIFICATIONS, request.get("gold", False))
    if "split" in request:
        return list(getattr(world, f"get_variations_{request['split']}")())
    gold = list(world.get_gold_action_sequence()) if request["gold"] else []
    world.server.reset()
    return {"goal": world.get_task_description(), "gold": gold, "scene": scene(world, "look around")}


def main() -> None:
    world = ScienceWorldEnv("", envStepLimit=10_000)
    for line in sys.stdin:
        print(json.dumps(answer(world, json.loads(line))), flush=True)
    world.close()


if __name__ == "__main__":
    main()
