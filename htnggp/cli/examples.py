"""The example that ends each command's help. Run in this order, each finds the files it needs."""

EXAMPLES = {
    "solve": "sokoban -o plan.json",
    "repair": "sokoban plan.json --level 2",
    "learn": "maze sokoban --library library.json",
    "transfer": "escape --library library.json",
    "verify": "sokoban plan.json",
    "show": "plan.json -o plan.html",
    "why": "plan.json 3",
    "hint": "sokoban --level 2",
    "check": "maze",
    "query": "3-puzzle '(legal robot ?move)'",
    "analyze": "sokoban",
    "simulate": "tic-tac-toe --time 2",
    "play": "tic-tac-toe --role x",
    "match": "tic-tac-toe --players uct,random --games 2 --states 5000",
    "serve": "--port 9147",
    "plan": "logistics logistics/cold-chain",
    "convert": "maze --to infix",
    "generate": "escape --seed 3 -o escape.kif",
    "experiment": "--types cities --seeds 1",
    "batch solve": "sokoban maze --seeds 2 -o results.jsonl",
    "batch learn": "sokoban hanoi --library library.json",
    "batch transfer": "--types N --seeds 2 --jobs 2 -o transfer.jsonl",
}


def example(command: str) -> str:
    return f"Example: htnggp {command} {EXAMPLES[command]}"
