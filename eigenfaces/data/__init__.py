"""The one way in for images: source, decode, frame, resize. `loading` follows it."""
