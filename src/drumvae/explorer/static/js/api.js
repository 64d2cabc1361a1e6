// Talking to the server. A failure becomes an Error whose message is fit to show.

export async function request(method, path, body) {
  const payload = body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(`api/${path}`, { method, body: payload }).catch(() => {
    throw new Error("The explorer does not answer. Start it again with: drumvae explore");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const ask = async (method, path, body) => (await request(method, path, body)).json();

export const wavUrl = (card) => new URL(`api/sounds/${card.id}`, location.href).href;

let queue = Promise.resolve();

/** Ask after every earlier change has been answered, so that changes are saved in order. */
export function change(method, path, body) {
  const answer = queue.then(() => ask(method, path, body));
  queue = answer.catch(() => {});
  return answer;
}
