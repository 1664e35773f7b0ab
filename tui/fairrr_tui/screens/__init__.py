"""The screens and dialogs. Each is imported when first opened, to keep start-up short."""
