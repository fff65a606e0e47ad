mod checking;
mod public;
