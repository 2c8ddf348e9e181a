// Where on the page a person is, kept in the address's fragment: a `job` and a `view`.

export const currentRoute = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const addressOf = (route) => `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`;
