// Makes elements whose children are nodes or text, never markup.

export function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export function html(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}
