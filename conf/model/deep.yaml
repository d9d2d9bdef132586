# The data set's own recipe.
name: deep
hidden: ${dataset.recipe.hidden}
