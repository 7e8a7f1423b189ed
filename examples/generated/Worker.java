import asktell.ApiClient;
import asktell.ApiException;
import asktell.api.AnalysisApi;
import asktell.api.StudiesApi;
import asktell.api.TrialsApi;
import asktell.model.*;
import java.util.List;
import java.util.Map;

/** A study of mixed parameters, through a client made by openapi-generator. */
public class Worker {
    static final StudyDefinition STUDY = new StudyDefinition()
        .name("java")
        .parameters(List.of(
            new Parameter().name("rate").type(ParameterType.FLOAT).min(0.001).max(1.0).log(true),
            new Parameter().name("layers").type(ParameterType.INT).min(1.0).max(6.0),
            new Parameter().name("width").type(ParameterType.ORDINAL).values(List.of(16, 32, 64)),
            new Parameter().name("solver").type(ParameterType.CATEGORICAL).values(List.of("adam", "sgd"))))
        .outcomes(List.of(new Outcome().name("loss").goal(Goal.MINIMIZE)))
        .maxTrials(14L);

    static double simulate(Map<String, Object> params) {
        // A float that happens to be whole arrives as an Integer, so read it as a Number.
        double rate = ((Number) params.get("rate")).doubleValue();
        int layers = (Integer) params.get("layers");
        int width = (Integer) params.get("width");
        return Math.abs(rate - 0.1) + Math.abs(layers - 3) + 16.0 / width
            + (params.get("solver").equals("sgd") ? 1 : 0);
    }

    public static void main(String[] arguments) throws ApiException {
        ApiClient client = new ApiClient();
        client.updateBaseUri(System.getenv().getOrDefault("ASKTELL_SERVER", "http://127.0.0.1:8080"));
        new StudiesApi(client).createStudy(STUDY, null);
        TrialsApi trials = new TrialsApi(client);
        while (true) {
            List<Trial> asked = trials.ask("java", null, new AskRequest().worker("java")).getTrials();
            if (asked.isEmpty()) break;
            Trial trial = asked.get(0);
            double loss = simulate(trial.getParams());
            trials.tell("java", new TellRequest().trial(trial.getId()).putOutcomesItem("loss", loss), null);
        }
        Best best = new AnalysisApi(client).best("java", null);
        double expected = best.getPredicted().getOutcomes().get("loss").getMean();
        System.out.println(best.getTrials().get(0).getParams() + "; the model expects to reach " + expected);
    }
}
