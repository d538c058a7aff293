from sklearn.utils.estimator_checks import parametrize_with_checks

from omicsworth import MDFS, SVMRFE, Boruta, ComBat, RandomForest


@parametrize_with_checks(
    [RandomForest(20, random_state=0), MDFS(), MDFS(2), Boruta(20, max_runs=15, random_state=0), SVMRFE(2), ComBat()]
)
def test_estimators_follow_scikit_learn_s_rules(estimator, check):
    check(estimator)
