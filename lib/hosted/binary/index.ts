export const HELPERS = {};

export const METHODS = {};
