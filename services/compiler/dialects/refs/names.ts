export const REFS_GROUP = "refs.preapply.dev";
export const REFS_API_VERSION = `${REFS_GROUP}/v1`;
