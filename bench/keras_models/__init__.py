"""Each layer of Keras, and a small model of each family of keras.applications, in Sluice."""
