// Changes the page in place, so that new data takes away neither the keyboard's focus nor a selection.
// A node's `key` property says which old node it stands for. Nodes without one are paired by kind and order.

function isInUse(node) {
  const selection = getSelection();
  return node.contains(document.activeElement) || (!selection.isCollapsed && selection.containsNode(node, true));
}

function byKey(nodes) {
  const seen = new Map();
  return new Map(nodes.map((node) => {
    const kind = `${node.nodeName} ${node.key ?? ""}`;
    seen.set(kind, (seen.get(kind) ?? 0) + 1);
    return [`${kind} ${seen.get(kind)}`, node];
  }));
}

function patchNode(node, wanted, sparing) {
  if (node.nodeType === Node.TEXT_NODE) {
    if (node.data !== wanted.data) node.data = wanted.data;
    return node;
  }
  for (const name of node.getAttributeNames()) if (!wanted.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  patch(node, [...wanted.childNodes], sparing);
  return node;
}

// With `sparing`, a keyed node that is no longer wanted stays for as long as it is in use.
function patch(parent, wanted, sparing = true) {
  const old = byKey([...parent.childNodes]);
  const nodes = Array.from(byKey(wanted.filter(Boolean)), ([key, node]) => {
    const existing = old.get(key);
    old.delete(key);
    return existing ? patchNode(existing, node, sparing) : node;
  });
  const spared = new Set([...old.values()].filter((node) => sparing && node.key && isInUse(node)));
  for (const node of old.values()) if (!spared.has(node)) node.remove();

  // Moving a node resets its focus and selection, so the others move around one that is in use.
  let next = parent.firstChild;
  for (const node of nodes) {
    while (spared.has(next)) next = next.nextSibling;
    if (node === next || (node.parentNode === parent && isInUse(node))) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}
