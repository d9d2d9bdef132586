import mlflow
import pandas

import oneout


class AuditedModel(mlflow.pyfunc.PythonModel):
    def load_context(self, context):
        self.models = oneout.load_models(context.artifacts["models"], trust_model=True)

    def predict(self, context, model_input: pandas.DataFrame, params=None):
        try:
            return self.models.score(model_input)
        except oneout.InputError as error:
            # MLflow's server tells the client the cause of no other error.
            raise mlflow.MlflowException.invalid_parameter_value(str(error)) from error


mlflow.models.set_model(AuditedModel())
