# The data set's own recipe.
name: deep
hidden: ${dataset.recipe.hidden}
filters: ${dataset.recipe.filters}
dropout: ${dataset.recipe.dropout}
