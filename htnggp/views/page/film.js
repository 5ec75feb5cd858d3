// A plan's states. One set of facts is moved from step to step, so a step costs what it changes.

const toggle = (set, item) => set.delete(item) || set.add(item);

class Film {
  constructor(data) {
    Object.assign(this, data, { state: new Set(data.start), step: 0 });
  }

  // The facts that differ between two steps.
  between(one, other) {
    const differing = new Set();
    for (let step = Math.min(one, other); step < Math.max(one, other); step++) {
      for (const fact of this.changes[step]) toggle(differing, fact);
    }
    return differing;
  }

  // Returns the facts that this changed.
  moveTo(step) {
    const differing = this.between(this.step, step);
    for (const fact of differing) toggle(this.state, fact);
    this.step = step;
    return differing;
  }

  factsAt(step) {
    const facts = new Set(this.state);
    for (const fact of this.between(this.step, step)) toggle(facts, fact);
    return [...facts].sort((a, b) => a - b);
  }

  // The facts that some moves gained and lost, together.
  effectOf(first, last) {
    const since = this.between(this.step, last);
    const isGained = (fact) => this.state.has(fact) !== since.has(fact);
    return new Map([...this.between(first, last)].map((fact) => [fact, isGained(fact) ? "gained" : "lost"]));
  }

  chip(fact, change) {
    const sign = { gained: "+ ", lost: "− " }[change];
    return html("span", { class: `fact ${change ?? ""}` }, sign, this.facts[fact]);
  }
}
