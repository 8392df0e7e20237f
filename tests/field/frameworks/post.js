export const post = async (path, data) =>
  (await fetch(path, { method: "POST", body: JSON.stringify(data) })).json();
