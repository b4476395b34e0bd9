// Every node is made here, and strings only ever become text nodes: agents' text cannot turn into markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null && value !== undefined) node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

const present = (nodes) => [nodes].flat(Infinity).filter((node) => node instanceof Node || (node && typeof node === "string"));

export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const byId = (id) => document.getElementById(id);

/** The attributes of something that calls `action` with these values when it is clicked. */
export const does = (action, ...values) => ({
  "data-do": action,
  "data-with": JSON.stringify(values),
  "data-key": `${action} ${values.join(" ")}`,
});

/** Make `nodes` the children of `parent`, keeping what is the same, so that focus, scroll and selection survive. */
export function patch(parent, nodes) {
  const focused = parent.contains(document.activeElement) && document.activeElement;
  merge(parent, [...fill(document.createDocumentFragment(), {}, nodes).childNodes]);
  if (focused && !focused.isConnected && focused.dataset.key) {
    parent.querySelector(`[data-key="${CSS.escape(focused.dataset.key)}"]`)?.focus({ preventScroll: true });
  }
}

function merge(parent, nodes) {
  const old = [...parent.childNodes];
  old.slice(nodes.length).forEach((node) => node.remove());
  nodes.forEach((node, index) => {
    const was = old[index];
    if (!was) return parent.append(node);
    if (was.isEqualNode(node)) return;
    if (!node.tagName || was.tagName !== node.tagName || was.dataset.key !== node.dataset.key) return was.replaceWith(node);
    for (const name of was.getAttributeNames()) if (!node.hasAttribute(name)) was.removeAttribute(name);
    for (const { name, value } of node.attributes) was.setAttribute(name, value);
    merge(was, [...node.childNodes]);
  });
}
