import js from '@eslint/js';
import globals from 'globals';

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: 'error',
      'no-console': 'error',
      // A forgotten import of one of these would silently name the window's own.
      'no-restricted-globals': ['error', 'close', 'confirm', 'event', 'length', 'name', 'open', 'status', 'stop', 'top'],
      'no-shadow': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
];
