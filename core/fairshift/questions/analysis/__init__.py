"""The computations that several questions share. They draw nothing and import no `render`."""
