// Links and forms are made for the state that the page shows. One that is used while an earlier
// choice is still loading knows nothing of that choice, so their changes are put together here.

// The parameters that each form, or group of links, last asked for. The latest comes last.
const choices = new Map();

export function forgetChoices() {
  choices.clear();
}

// The query string that holds all choices so far. `shownQuery` is that of the state on the page.
export function choose(control, query, shownQuery) {
  choices.delete(control);
  choices.set(control, new URLSearchParams(query));
  if (choices.size === 1) return query;

  const shown = new URLSearchParams(shownQuery);
  const wanted = new URLSearchParams(shownQuery);
  for (const choice of choices.values()) {
    for (const name of new Set([...shown.keys(), ...choice.keys()])) {
      if (valuesOf(choice, name) === valuesOf(shown, name)) continue;
      wanted.delete(name);
      for (const value of choice.getAll(name)) wanted.append(name, value);
    }
  }
  // A place in one list of results means nothing in another.
  wanted.delete("cursor");
  return wanted.toString();
}

// A form sends its empty fields too.
function valuesOf(parameters, name) {
  return parameters.getAll(name).filter(Boolean).join("\n");
}
