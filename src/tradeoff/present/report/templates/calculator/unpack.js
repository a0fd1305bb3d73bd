// What model/file/inline.py packed into the element with this id, with nested lists for arrays.
async function unpacked(id) {
  const { tree, numbers } = JSON.parse(document.getElementById(id).textContent);
  const text = atob(numbers), bytes = new Uint8Array(text.length).map((_, k) => text.charCodeAt(k));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const flat = new Float64Array(await new Response(stream).arrayBuffer());

  function array({ shape, start }) {
    const along = (axis) => {
      if (axis === shape.length) return flat[start++];
      const list = [];
      while (list.length < shape[axis]) list.push(along(axis + 1));
      return list;
    };
    return along(0);
  }

  function unpack(node) {
    if (node === null || typeof node !== "object") return node;
    if (Array.isArray(node)) return node.map(unpack);
    return node.type === "array" ? array(node) : Object.fromEntries(Object.entries(node).map(([name, each]) => [name, unpack(each)]));
  }

  return unpack(tree);
}
